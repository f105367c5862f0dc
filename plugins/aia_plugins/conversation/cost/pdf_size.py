"""Runs in another process, since a PDF may be a stranger's."""


def pages_and_bytes(data: bytes) -> str:
    """The number of its pages, and the size of their text."""
    import pypdfium2

    with pypdfium2.PdfDocument(data) as document:
        texts = (page.get_textpage().get_text_range() for page in document)
        return f"{len(document)} {sum(len(text.encode(errors='replace')) for text in texts)}"
