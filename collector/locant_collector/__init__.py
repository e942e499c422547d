"""The collector: radio frames in, windows of signal strength out."""
