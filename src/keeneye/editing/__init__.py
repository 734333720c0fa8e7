"""Drawing on pictures, cropping them and redacting them."""
