# docker compose --profile cpu up        or        docker compose --profile gpu up
# MODELS names the folder from `tfforensics export`. The ports stay on this machine's loopback.

x-server: &server
  platform: linux/amd64
  entrypoint: tensorflow_model_server
  command:
    - --port=8500
    - --rest_api_port=8501
    - --model_config_file=/models/models.docker.config
    - --model_config_file_poll_wait_seconds=10
    - --enable_batching=true
    - --batching_parameters_file=/config/batching.config
    - --monitoring_config_file=/config/monitoring.config
    - --enable_serialization_as_tensor_content=true
    - --enable_profiler=false
    - --ssl_config_file=${SSL_CONFIG:-}
  ports:
    - 127.0.0.1:8500:8500
    - 127.0.0.1:8501:8501
  volumes:
    - ${MODELS:-../saved_models}:/models:ro
    - .:/config:ro
  restart: unless-stopped

services:
  cpu:
    <<: *server
    profiles: [cpu]
    image: tensorflow/serving:2.20.0
  gpu:
    <<: *server
    profiles: [gpu]
    image: tensorflow/serving:2.20.0-gpu
    environment:
      # Each model takes what it needs, and sums keep the precision that the CPU gives them.
      TF_FORCE_GPU_ALLOW_GROWTH: "true"
      NVIDIA_TF32_OVERRIDE: "0"
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: 1, capabilities: [gpu] }
