"""What is kept only to save time. It is checked when it is read, and made again when it is missing or spoilt."""
