"""The computer's side: atomic writes, the user's settings, and keeping libraries from reporting home."""
