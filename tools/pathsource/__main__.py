from pathsource.cli.main import main

raise SystemExit(main())
