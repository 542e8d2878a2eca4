# They draw a hundred million random numbers.
set_source_files_properties(${folder}/simulation_test.cpp ${folder}/error_rate_test.cpp
  PROPERTIES COMPILE_OPTIONS -O2)
