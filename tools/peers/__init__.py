"""The work and the peers for compare_peers.py."""
