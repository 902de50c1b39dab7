import basicSsl from '@vitejs/plugin-basic-ssl';
import react from '@vitejs/plugin-react';

export default { plugins: [react(), basicSsl()], build: { sourcemap: true } };
