#version 450
#extension GL_GOOGLE_include_directive : require
layout(local_size_x = 1) in;
layout(binding = 0, std140) buffer Matrices {
    layout(column_major) mat2x3 by_column;  // bytes 0 to 32
    layout(row_major) mat2x3 by_row;        // 32 to 80
    layout(row_major) mat2x3 array[2];      // 80 to 176
};
layout(binding = 1) buffer Results { uint one; float results[]; };

uint cursor = 0;
void put(float x) { results[cursor++] = x; }
void put(vec3 v) { put(v.x); put(v.y); put(v.z); }
void put(mat2x3 m) { put(m[0]); put(m[1]); }

void main() {
    put(by_column); put(by_row); put(array[one]);
    put(by_column[one]); put(by_row[one]); put(array[one][0]);
    put(by_column[one][2]); put(by_row[0][one]); put(array[one][one][one + 1]);

    array[0] = by_column;
    by_column = by_row;
    by_row[one] = vec3(-1.0, -2.0, -3.0);
    array[one][0][one] = -4.0;
}
