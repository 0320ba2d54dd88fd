from duress.cli.main import main

raise SystemExit(main())
