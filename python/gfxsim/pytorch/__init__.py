"""Gives the CPU build of PyTorch a GPU. Nothing here imports PyTorch before the program has."""
