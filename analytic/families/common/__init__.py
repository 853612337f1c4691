"""What several families share. No file in this folder is a family."""
