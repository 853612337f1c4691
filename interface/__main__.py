from closedform.cli.main import main

main()
