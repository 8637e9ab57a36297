"""Who plays whom and what the results add up to. Pure: no clock, network or storage."""
