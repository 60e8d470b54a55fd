find_package(Eigen3 REQUIRED NO_MODULE)
rafter_library(analysis rafter_model)
target_link_libraries(rafter_analysis PRIVATE Eigen3::Eigen)
