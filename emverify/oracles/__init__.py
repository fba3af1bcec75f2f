"""Independent answers to check the library against. Nothing here imports the rest of emverify."""
