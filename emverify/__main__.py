from emverify.cli import main

raise SystemExit(main())
