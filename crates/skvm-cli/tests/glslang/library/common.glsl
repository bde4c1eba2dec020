float shared(float value) { return value + 1.0; }
