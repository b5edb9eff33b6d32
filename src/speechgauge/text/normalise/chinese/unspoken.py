"""Chinese sounds of hesitation. 嗯哼 says yes, and 打呃 and 呃逆 are hiccups."""

CHINESE_FILLERS = r"嗯+(?!\W{0,3}哼)|(?<!打)呃+(?!逆)"
