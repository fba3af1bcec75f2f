from emverify.cli import script

raise SystemExit(script())
