from aia.cli import main

main()
