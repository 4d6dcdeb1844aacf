"""Each coin's desk: it calls launches in public, and every call is followed to its end."""
