"""The rules of Mandarin and Cantonese."""
