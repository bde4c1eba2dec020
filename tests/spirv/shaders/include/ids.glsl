layout(binding = 0) buffer Records { uvec4 records[][2]; };

void main() {
#ifdef BARRIER
    barrier();
#endif
    uvec3 size = gl_NumWorkGroups * gl_WorkGroupSize, id = gl_GlobalInvocationID;
    uint index = (id.z * size.y + id.y) * size.x + id.x;
    records[index][0] += uvec4(gl_WorkGroupID, 1);
#ifdef DIVERGENT_LOOP
    for (float x = float(index); x < 0.0; x += 1.0) records[index][0].w++;
#endif
    records[index][1] += uvec4(gl_LocalInvocationID, gl_LocalInvocationIndex);
}
