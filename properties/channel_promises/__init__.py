"""Symbol detection."""

CLAIMS = (
    "channel-ties",
    "channel-continuous",
    "channel-landscape",
    "channel-ranges",
    "channel-transmit",
    "channel-long",
    "channel-limits",
)
