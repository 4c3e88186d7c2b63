web: python -m gunicorn wsgi:app --bind 0.0.0.0:$PORT --env TAGWELL_PUBLIC=1
