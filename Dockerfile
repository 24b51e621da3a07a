FROM python:3.15-slim-trixie AS build
RUN python -m venv /opt/fairmark
COPY requirements/base.txt /source/requirements/
RUN /opt/fairmark/bin/pip install --no-cache-dir --require-hashes -r /source/requirements/base.txt
COPY pyproject.toml README.md LICENSE /source/
COPY fairmark /source/fairmark
RUN /opt/fairmark/bin/pip install --no-cache-dir --no-deps /source

FROM python:3.15-slim-trixie
RUN useradd --uid 10001 --create-home fairmark && install -d -o fairmark -g fairmark -m 0700 /data
COPY --from=build /opt/fairmark /opt/fairmark
ENV PATH=/opt/fairmark/bin:$PATH FAIRMARK_DATA_DIR=/data PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
CMD ["fairmark", "serve", "--host", "0.0.0.0", "--port", "8000"]
