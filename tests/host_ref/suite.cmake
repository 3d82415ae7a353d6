target_link_libraries(test_host_ref PRIVATE Eigen3::Eigen)
