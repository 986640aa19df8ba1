// ITU-R BT.709 weights.
float luminance(float4 c) {
  return 0.2126f * c.x + 0.7152f * c.y + 0.0722f * c.z;
}
