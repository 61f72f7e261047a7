from statelayer_cli import main

main()
