"""Edge-magnitude correlation and its confidence (Sang, Zhang and Cao 2000)."""
