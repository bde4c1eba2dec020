; What cases.glsl declares. The entry point must list %global_id %group_counts %cases %results %cursor.
OpDecorate %global_id BuiltIn GlobalInvocationId
OpDecorate %group_counts BuiltIn NumWorkgroups
OpDecorate %lanes_per_case SpecId 100
OpDecorate %case_array ArrayStride 16
OpDecorate %uint_array ArrayStride 4
OpDecorate %Cases Block
OpDecorate %Uints Block
OpMemberDecorate %Cases 0 Offset 0
OpMemberDecorate %Cases 0 NonWritable
OpMemberDecorate %Uints 0 Offset 0
OpDecorate %cases DescriptorSet 0
OpDecorate %cases Binding 0
OpDecorate %results DescriptorSet 0
OpDecorate %results Binding 1
%void = OpTypeVoid
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%int = OpTypeInt 32 1
%float = OpTypeFloat 32
%uvec3 = OpTypeVector %uint 3
%uvec4 = OpTypeVector %uint 4
%true = OpConstantTrue %bool
%u0 = OpConstant %uint 0
%u1 = OpConstant %uint 1
%u2 = OpConstant %uint 2
%u3 = OpConstant %uint 3
%u4 = OpConstant %uint 4
%u8 = OpConstant %uint 8
%u10 = OpConstant %uint 10
%u100 = OpConstant %uint 100
%lanes_per_case = OpSpecConstant %uint 1
%case_array = OpTypeRuntimeArray %uvec4
%uint_array = OpTypeRuntimeArray %uint
%Cases = OpTypeStruct %case_array
%Uints = OpTypeStruct %uint_array
%to_Cases = OpTypePointer StorageBuffer %Cases
%to_Uints = OpTypePointer StorageBuffer %Uints
%to_case = OpTypePointer StorageBuffer %uvec4
%to_uint = OpTypePointer StorageBuffer %uint
%to_input = OpTypePointer Input %uvec3
%to_private = OpTypePointer Private %uint
%global_id = OpVariable %to_input Input
%group_counts = OpVariable %to_input Input
%cases = OpVariable %to_Cases StorageBuffer
%results = OpVariable %to_Uints StorageBuffer
%cursor = OpVariable %to_private Private %u0
%main_type = OpTypeFunction %void
%put_type = OpTypeFunction %void %uint
%put_bool_type = OpTypeFunction %void %bool
%test_type = OpTypeFunction %void %uint %uint %uint %uint
