"""Classical results."""
