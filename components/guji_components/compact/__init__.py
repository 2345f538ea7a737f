"""The compact character encoder: vocabulary, torch module, int8 export and runtime."""
