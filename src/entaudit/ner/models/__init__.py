"""The neural taggers: the only part of entaudit that imports PyTorch."""
