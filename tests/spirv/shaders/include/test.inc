; Defines %main, %put and %put_bool, and begins %test, whose parameters %x %y %z %w are the case.
%put = OpFunction %void None %put_type
%put_value = OpFunctionParameter %uint
%put_entry = OpLabel
%put_row = OpLoad %uint %cursor
%put_next_row = OpIAdd %uint %put_row %u1
OpStore %cursor %put_next_row
%put_ids = OpLoad %uvec3 %global_id
%put_id = OpCompositeExtract %uint %put_ids 0
%put_counts = OpLoad %uvec3 %group_counts
%put_groups = OpCompositeExtract %uint %put_counts 0
%put_width = OpIMul %uint %put_groups %u8
%put_start = OpIMul %uint %put_row %put_width
%put_index = OpIAdd %uint %put_start %put_id
%put_pointer = OpAccessChain %to_uint %results %u0 %put_index
OpStore %put_pointer %put_value
OpReturn
OpFunctionEnd

%put_bool = OpFunction %void None %put_bool_type
%put_bool_value = OpFunctionParameter %bool
%put_bool_entry = OpLabel
%put_bool_word = OpSelect %uint %put_bool_value %u1 %u0
%put_bool_call = OpFunctionCall %void %put %put_bool_word
OpReturn
OpFunctionEnd

%main = OpFunction %void None %main_type
%main_entry = OpLabel
%main_ids = OpLoad %uvec3 %global_id
%main_id = OpCompositeExtract %uint %main_ids 0
%main_index = OpUDiv %uint %main_id %lanes_per_case
%main_pointer = OpAccessChain %to_case %cases %u0 %main_index
%main_case = OpLoad %uvec4 %main_pointer
%main_x = OpCompositeExtract %uint %main_case 0
%main_y = OpCompositeExtract %uint %main_case 1
%main_z = OpCompositeExtract %uint %main_case 2
%main_w = OpCompositeExtract %uint %main_case 3
%main_call = OpFunctionCall %void %test %main_x %main_y %main_z %main_w
OpReturn
OpFunctionEnd

%test = OpFunction %void None %test_type
%x = OpFunctionParameter %uint
%y = OpFunctionParameter %uint
%z = OpFunctionParameter %uint
%w = OpFunctionParameter %uint
%entry = OpLabel
