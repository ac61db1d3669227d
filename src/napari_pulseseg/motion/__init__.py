"""The pulse-coupled network with a phasic receptor."""
