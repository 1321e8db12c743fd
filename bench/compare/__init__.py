"""Compares bayesd with other tools, and checks that their answers agree."""
