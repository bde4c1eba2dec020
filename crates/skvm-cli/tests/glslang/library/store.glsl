void store(uint index, uint value) {
    data[index] = value;
}
