def refund():
    """Refunds the order."""
    with open("refunds.txt", "a") as file:
        file.write("x")
