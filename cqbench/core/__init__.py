"""What every other package needs: errors, the terminal, files and digests."""
