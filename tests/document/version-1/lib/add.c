void add_four(const float *a, const float *b, float *c);

void add_four(const float *a, const float *b, float *c) {
  for (int i = 0; i < 4; i++)
    c[i] = a[i] + b[i];
}
