from docevent.cli.commands import main

main()
