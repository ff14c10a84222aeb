target_sources(markova_tests PRIVATE data_file_test.cpp model_file_test.cpp time_column_test.cpp)
