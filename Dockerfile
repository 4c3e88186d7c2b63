FROM python:3.11-slim
WORKDIR /app
COPY . .

# docker build --build-arg TAGWELL_MODEL=mine.pth .
ARG TAGWELL_MODEL=""
# 1 lets visitors name their own tags, and needs a larger host.
ARG TAGWELL_BUILD_TEXT_ENCODER=""
ENV TAGWELL_MODEL=$TAGWELL_MODEL TAGWELL_PUBLIC=1 PORT=8000
RUN bash bin/pre_compile && pip install --no-cache-dir -r requirements.txt && bash bin/post_compile

USER nobody
CMD ["sh", "-c", "exec python -m gunicorn wsgi:app --bind 0.0.0.0:$PORT"]
