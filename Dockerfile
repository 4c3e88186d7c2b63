FROM python:3.11-slim
WORKDIR /app
COPY . .

# docker build --build-arg TAGWELL_MODEL=mine.pth .
ARG TAGWELL_MODEL=""
ENV TAGWELL_MODEL=$TAGWELL_MODEL TAGWELL_PUBLIC=1 PORT=8000
RUN bash bin/pre_compile && pip install --no-cache-dir -r requirements.txt && bash bin/post_compile

USER nobody
CMD ["sh", "-c", "exec python -m gunicorn wsgi:app --bind 0.0.0.0:$PORT"]
