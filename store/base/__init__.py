"""What every part needs: errors, paths, settings, wording and the operating system."""
