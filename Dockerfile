# docker build -t unanchor .
# docker run --user "$(id -u):$(id -g)" -v "$PWD/my-study:/study" -p 127.0.0.1:8000:8000 unanchor
FROM python:3.11-slim

COPY pyproject.toml README.md LICENSE /src/
COPY platform /src/platform
COPY templates /src/templates
COPY static /src/static
COPY experiments /src/experiments
RUN python -m venv /opt/unanchor && /opt/unanchor/bin/pip install --quiet --no-cache-dir /src

ENV PATH=/opt/unanchor/bin:$PATH
# The user has no home, and matplotlib needs somewhere to keep its list of fonts.
ENV MPLCONFIGDIR=/tmp/matplotlib
USER 1000:1000
VOLUME /study
EXPOSE 8000
CMD ["unanchor", "serve", "/study", "--host", "0.0.0.0", "--port", "8000"]
