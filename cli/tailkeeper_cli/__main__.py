from tailkeeper_cli.main import main

main()
