"""What the networks share. A volume is always (Z, Y, X), and a plane is one of depth 1."""
