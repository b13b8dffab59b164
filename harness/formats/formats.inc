// Every format, in the order in which they are asked. The last takes any folder at all.
KJ_FORMAT(task_folder)
KJ_FORMAT(pytorch_reference)
KJ_FORMAT(leetgpu)
KJ_FORMAT(tensara)
KJ_FORMAT(gpu_mode)
KJ_FORMAT(sol_execbench)
KJ_FORMAT(flashinfer_bench)
KJ_FORMAT(gpucodeforces)
