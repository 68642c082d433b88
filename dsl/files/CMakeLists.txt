weft_layer(weft_files USES weft_ir ${WEFT_ZIP_LIBRARY} PNG::PNG SOURCES
  csv_cell.cpp
  csv_layout.cpp
  csv_read.cpp
  csv_sample.cpp
  csv_text.cpp
  csv_write.cpp
  file.cpp
  formats.cpp
  image.cpp
  imshow.cpp
  npy.cpp
  npz.cpp
  plot.cpp
  table.cpp
)
target_include_directories(weft_files SYSTEM PRIVATE ${WEFT_ZIP_INCLUDE} ${WEFT_FAST_FLOAT_INCLUDE})
