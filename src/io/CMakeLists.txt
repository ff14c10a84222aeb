target_sources(markova PRIVATE
  atomic_write.cpp
  cells.cpp
  collector.cpp
  column_choice.cpp
  csv.cpp
  data_file.cpp
  delimiter.cpp
  model_reader.cpp
  model_writer.cpp
  plain_text.cpp
  plan.cpp
  preview.cpp
  row_reader.cpp
  table_shape.cpp
  text_input.cpp
  time_order.cpp)
target_link_libraries(markova PRIVATE
  Iconv::Iconv markova_libcsv nlohmann_json::nlohmann_json ZLIB::ZLIB)
